import json
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jsonschema
import msgspec
import pytest

from sensestream import Model
from sensestream.core.pipeline.status import status_of
from sensestream.core.settings import Home
from sensestream.corpus import Corpus
from sensestream.teaching import teach
from sensestream.web.service import Responder
from sensestream.web.words import complete

BAND, LAKE = "She plays bass in a jazz band.", "We caught a bass near the reeds of the lake."
OF_A_WORD = "senses similar word words uses count history trend changes news"


def as_json(value):
    return json.loads(msgspec.json.encode(value))


def test_answers_are_those_of_the_python_api(api, demo_dir):
    model, corpus = Model.open(demo_dir), Corpus.open(demo_dir)
    expected = {
        "senses?word=Bass": model.senses("bass"),
        "senses?word=bass%232": model.senses("bass#2"),
        "similar?word=bass&top=3": model.similar("bass", top=3),
        "uses?word=cloud%232&since=2026-11&sort=doubt&top=5&offset=2": corpus.uses(
            "cloud#2", since="2026-11", sort="doubt", limit=5, offset=2
        ),
        "uses?word=bass&until=2025&sample=4&seed=7": corpus.uses(
            "bass", until="2025", sample=4, seed=7
        ),
        "history?word=cloud&period=year": corpus.history("cloud", "year"),
        "changes": corpus.changes()[::-1],
        "status": status_of(Home(demo_dir)),
    }
    for path, value in expected.items():
        assert api.get(path).json() == as_json(value), path
    assert api.post("tag", json={"text": BAND}).json() == as_json(model.tag(BAND))


def test_a_context_keeps_its_id_and_meta_and_its_span_counts_code_points(api):
    context = {"id": 7, "text": f"🎣🎣 {LAKE}", "span": [15, 19], "meta": {"a": [1]}, "more": 1}
    annotation = api.post("tag", json=context).json()
    assert (annotation["id"], annotation["meta"]) == ("7", {"a": [1]})
    assert [(m["word"], m["span"]) for m in annotation["mentions"]] == [("bass", [15, 19])]


def test_a_list_of_contexts_gets_a_list_of_annotations(api):
    contexts = [{"text": text, "word": "bass"} for text in (BAND, LAKE)]
    first, second = api.post("tag", json=contexts).json()
    assert first["senses"] != second["senses"]
    assert api.post("tag", json=[]).json() == []


def test_a_request_s_options_do_not_outlast_it(api):
    context = {"text": BAND, "word": "bass", "shop": 3}
    (strict,) = api.post("tag?explain=true&min_confidence=1", json=context).json()["mentions"]
    assert "band" in strict["clues"] and strict["sense"] is None
    assert api.post("tag?enrich=true", json=context).json()["shop"] == 3
    (usual,) = api.post("tag", json=context).json()["mentions"]
    assert "clues" not in usual and usual["sense"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "Not valid JSON"),
        (b"He plays bass.", "Not valid JSON"),
        (b'{"text": "caf\xe9"}', "not UTF-8"),
        (b'{"text": "\\ud83c"}', "surrogate"),
        (b'{"body": "bass"}', 'There is no field "text". The fields are: "body".'),
        (b'{"text": 3}', "must be text"),
        (b'{"text": "bass", "span": [2, 9]}', "outside the text"),
        (b'[{"text": "bass"}, 3]', "At index 1"),
        pytest.param(b"[" * 100_000, "nested", id="deep"),
    ],
)
def test_a_bad_context_is_refused_with_its_cause(api, body, cause):
    response = api.post("tag", content=body)
    assert response.status_code == 400 and cause in response.json()["error"]


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("senses?word=zyzzyva", 404, "has not seen"),
        ("senses?word=bass%239", 404, "bass#1"),
        ("senses", 400, '"word"'),
        ("similar?word=bass&top=0", 400, '"top"'),
        ("uses?word=bass&top=100000", 400, '"top"'),
        ("uses?word=bass&sort=best", 400, "newest"),
        ("uses?word=bass&since=yesterday", 400, "2025-03-01"),
        ("history?word=bass&period=1s", 400, "limit"),
        ("changes?word=clod", 404, "Did you mean cloud"),
        ("news?word=bass%239", 404, "bass#1"),
        ("uses?word=bass&limit=5", 400, 'no parameter "limit". Did you mean "top"?'),
        ("changes?page=2", 400, '"offset"?'),
        ("uses?word=bass&top=1&top=2", 400, "more than once"),
        ("uses?word=bass&top=x", 400, '"top" is "x"; it must be a whole number from 1 to 1,000.'),
        ("news?kind=surged&kind=rose", 400, '"kind" is "rose"; it must be one of appeared'),
        ("news?phrases=perhaps", 400, "true or false"),
        ("news?began=soon", 400, '"began" has "soon"'),
        (f"senses?word={'x' * 501}", 400, "at most 500 characters"),
        ("text?document=none", 404, 'no document "none"'),
        ("nothing", 404, "Not Found"),
        ("tag", 405, "Not Allowed"),
    ],
)
def test_a_bad_question_is_refused_with_its_cause(api, path, status, cause):
    response = api.get(path)
    assert response.status_code == status and cause in response.json()["error"]
    assert "--" not in response.text


def test_tagging_refuses_a_parameter_that_is_spelt_as_a_flag(api):
    response = api.post("tag?min-confidence=0.9", json={"text": BAND})
    assert response.status_code == 400 and '"min_confidence"?' in response.json()["error"]


def test_no_odd_word_fails_the_server(api):
    for word in ["", " ", "#", "bass#", "#1", "a#b#c", ".v", "\0", "🎣", "../x", "x" * 500]:
        for name in OF_A_WORD.split():
            response = api.get(name, params={"prefix" if name == "words" else "word": word})
            assert response.status_code in (200, 404), (name, word)


def test_completions_put_the_word_itself_and_those_with_senses_first(api, demo_dir):
    found = api.get("words?prefix=BA&top=1000").json()
    inventory = Model.open(demo_dir).inventory
    assert {e["word"] for e in found} == set(map(inventory.name, inventory.starting_with("ba")))
    ranks = [(bool(e["senses"]), e["count"]) for e in found]
    assert ranks == sorted(ranks, reverse=True) and ranks[0][0] and not ranks[-1][0]
    assert api.get("words?prefix=band").json()[0]["word"] == "band"


def test_a_taught_word_that_no_document_has_is_completed_and_has_a_page(demo_copy, tmp_path):
    texts = {"horn": "He plays a flumpet in the band.", "cake": "We ate a flumpet with butter."}
    examples = [{"text": text, "word": "flumpet", "sense": name} for name, text in texts.items()]
    lessons = tmp_path / "lessons.jsonl"
    lessons.write_text("\n".join(map(json.dumps, examples)))
    teach([lessons], dir=demo_copy)
    model = Model.open(demo_copy)
    (entry,) = complete(model.inventory, "flum", 10)
    page = Responder(Home(demo_copy), model.tagger).page("flumpet", None)
    assert {s.label for s in entry.senses} == {s.label for s in page.senses} == set(texts)


def test_the_ambiguous_words_include_the_sample_s_homonyms(api):
    found = api.get("ambiguous?top=10").json()
    assert all(len(e["senses"]) > 1 for e in found)
    assert {"bass", "bank", "spring"} <= {e["word"] for e in found}


def test_changes_are_filtered_and_paged(api):
    every = api.get("changes").json()
    assert api.get("changes?top=1&offset=1").json() == every[1:2]
    (event,) = api.get("changes?word=cloud&kind=emerged").json()
    assert event["event"] == "emerged" and api.get("changes?since=2999").json() == []
    assert api.get("changes?word=bass").json() == api.get("changes?word=bass%231").json() == []


def test_every_answer_fits_its_schema_in_the_openapi_document(api):
    document = api.get("openapi.json").json()
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            body = {"text": BAND} if method == "post" else None
            known = {"word": "cloud", "prefix": "c", "document": "sample-001"}
            names = [own["name"] for own in operation.get("parameters", ())]
            asked = {name: known[name] for name in names if name in known}
            answer = api.request(method, path.removeprefix("/api"), params=asked, json=body)
            assert answer.status_code == 200 and answer.json()
            schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
            schema |= {"components": document["components"]}
            jsonschema.validate(answer.json(), schema)
            assert not jsonschema.Draft202012Validator(schema).is_valid([{"wrong": 1}])


@pytest.mark.parametrize("topic", ["contexts", "annotations", "sense-events"])
def test_the_schemas_are_the_topics_own(api, topic):
    published = Path(__file__).parents[2] / "docs" / "schemas" / f"{topic}.json"
    ours = json.loads(api.get("openapi.json").text.replace("components/schemas", "$defs"))
    for name, schema in json.loads(published.read_text())["$defs"].items():
        assert ours["components"]["schemas"][name] == schema


def test_fifty_clients_at_once_each_get_their_own_answer(api):
    paths = ["word?word=cloud", "uses?word=bass", "history?word=cloud", "changes", "status"]
    expected = {path: api.get(path).json() for path in paths}
    senses = [api.post("tag", json={"text": text}).json()["senses"] for text in (BAND, LAKE)]

    def client(number):
        context = {"id": str(number), "text": (BAND, LAKE)[number % 2]}
        annotation = api.post("tag", json=context).json()
        assert (annotation["id"], annotation["senses"]) == (str(number), senses[number % 2])
        path = paths[number % len(paths)]
        assert api.get(path).json() == expected[path]

    with ThreadPoolExecutor(50) as pool:
        list(pool.map(client, range(100)))


def test_it_listens_on_loopback_by_default(server):
    assert server.url.startswith("http://127.0.0.1:")


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8000", 200),
        ("[::1]:8000", 200),
        ("senses.example:443", 200),
        ("other.example", 403),
        ("localhost.other.example", 403),
        ("127.0.0.1.other.example:8000", 403),
    ],
)
def test_it_answers_only_to_its_own_names(api, server, host, status):
    for url in ("status", f"{server.url}/"):
        assert api.get(url, headers={"Host": host}).status_code == status


def test_every_answer_has_the_policy_and_none_is_for_another_site(api, server):
    for url in ("status", "nothing", f"{server.url}/", f"{server.url}/static/main.js"):
        headers = api.get(url, headers={"Origin": "http://other.example"}).headers
        assert "default-src 'none'" in headers["content-security-policy"]
        assert "unsafe" not in headers["content-security-policy"]
        assert headers["x-content-type-options"] == "nosniff"
        assert "access-control-allow-origin" not in headers


def test_a_body_is_taken_up_to_the_limit_and_no_further(api):
    body = b'{"text": "bass"}'.ljust(1_000_000)
    assert api.post("tag", content=body).status_code == 200
    in_chunks = api.post("tag", content=iter([body, b" "]))
    assert in_chunks.status_code == 413 and "--max-request" in in_chunks.json()["error"]


def test_a_body_declared_too_long_is_refused_before_it_is_sent(server):
    with socket.create_connection(("127.0.0.1", server.port), 30) as connection:
        connection.sendall(
            b"POST /api/tag HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000000\r\n\r\n"
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
