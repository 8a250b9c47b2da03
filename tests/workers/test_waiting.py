"""When answers wait and when rebuilds come, on a clock of the test's own."""

from sensestream.core.store.layout import Totals
from sensestream.workers.backlog import MATURE_TOKENS, Backlog
from sensestream.workers.gate import LONGEST_WAIT, PATIENCE, Wait
from sensestream.workers.schedule import SETTLE, STALLED, Schedule

PAUSE = 600


def backlog(sent, counted, modelled):
    return Backlog(sent - counted, counted - modelled, {0: counted}, {0: modelled})


def store(documents):
    return Totals(
        documents=documents, tokens=20 * documents, revision=documents, numbered=documents
    )


def seconds_waited(backlog_at, documents=1000):
    wait = Wait()
    held = [now for now in range(3600) if wait.goes_on(backlog_at(now), documents, now)]
    assert held == list(range(len(held)))
    return len(held)


def first_rebuild(built, counted_at, sent=0):
    """The second of the next rebuild, after one of `built` documents."""
    schedule = Schedule(PAUSE)
    schedule.rebuilt(store(built).tokens, 0)
    for now in range(2 * PAUSE):
        counted = counted_at(now)
        if schedule.is_due(store(counted), backlog(max(sent, counted), counted, built), now):
            return now
    return None


def test_small_or_unknown_backlog_holds_up_nothing():
    assert seconds_waited(lambda now: backlog(1250, 1100, 1000)) == 0
    assert seconds_waited(lambda now: None) == 0


def test_answers_wait_as_long_as_a_flood_is_being_learnt():
    def learning(now):
        return backlog(31_000, min(1000 + 100 * now, 31_000), 1000 if now < 330 else 31_000)

    assert seconds_waited(learning) == 330 > PATIENCE


def test_stopped_worker_does_not_starve_tagging_under_a_steady_stream():
    assert seconds_waited(lambda now: backlog(2000 + now, 1000, 1000)) == PATIENCE
    assert seconds_waited(lambda now: backlog(2000 + now, 1995 + now, 1000)) == PATIENCE


def test_stream_that_learning_never_catches_up_with_does_not_either():
    assert seconds_waited(lambda now: backlog(9000 + 99 * now, 1000 + now, 1000)) == LONGEST_WAIT


def test_slow_growth_waits_for_the_schedule_and_fast_growth_does_not():
    assert first_rebuild(10_000, lambda now: 10_000 + now) == PAUSE
    assert first_rebuild(10_000, lambda now: 10_000 + 100 * now) == 11 + SETTLE


def test_backlog_is_counted_before_it_is_rebuilt_unless_it_stalls():
    assert first_rebuild(5, lambda now: min(1000 * now, 50_000), sent=50_000) == 46 + SETTLE
    assert first_rebuild(5, lambda now: 20_000, sent=50_000) == STALLED + SETTLE


def test_huge_backlog_gets_a_mature_model_on_the_way():
    mature = MATURE_TOKENS // store(1000).tokens
    assert first_rebuild(5, lambda now: 1000 * now, sent=10**8) == mature + SETTLE


def test_steady_stream_soon_flows_without_waiting():
    """Both rules together: 100 documents a second, 3 s to count them and 10 s to rebuild."""
    schedule, wait, held = Schedule(PAUSE), Wait(), []
    documents, modelled, building = 100, 100, None
    for now in range(4, 3600):
        sent, counted = 100 * now, 100 * (now - 3)
        if building and now == building[0]:
            documents = modelled = building[1]
            schedule.rebuilt(store(documents).tokens, now)
            building = None
        elif not building:
            if schedule.is_due(store(counted), backlog(sent, counted, modelled), now):
                building = now + 10, counted
            elif not schedule.is_outgrown(store(counted)):
                modelled = counted
        if wait.goes_on(backlog(sent, counted, modelled), documents, now):
            held.append(now)
    assert held and max(held) < 180
