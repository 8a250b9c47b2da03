"""What POST /api/tag keeps of the record that was sent."""

from sensestream.core.messages import Document

WRONG = {"text": "A\r\nbass.", "span": [2, 99], "meta": {"till": 7}, "shop": 3}
ID = Document("A\nbass.").id


def test_error_answer_keeps_the_context_s_id_and_meta(api):
    response = api.post("tag", json=WRONG)
    answer = response.json()
    assert response.status_code == 400 and "outside the text" in answer["error"]
    assert (answer["id"], answer["meta"]) == (ID, {"till": 7})


def test_enriched_answer_keeps_the_record_with_or_without_an_error(api):
    right = WRONG | {"span": [3, 7]}
    answer = api.post("tag?enrich=true", json=right).json()
    assert right.items() <= answer.items() and answer["sensestream_id"] == ID
    answer = api.post("tag?enrich=true", json=[right, WRONG]).json()
    assert WRONG.items() <= answer.items() and answer["sensestream_id"] == ID
    assert answer["error"].startswith("At index 1")
