from stylescope.runtime.log import Stage


def test_the_time_left_follows_work_that_is_reported_in_bursts(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("stylescope.runtime.log.time.monotonic", lambda: now[0])
    stage, told = Stage("Tagging", 100, start=0.0), []
    for now[0] in (3.0, 5.0, 7.0):  # One second to load, and then two for every ten steps.
        for _ in range(10):
            stage.advance(1)
        told.append(stage.time_left())
    assert told == ["about 27 s left", "about 16 s left", "about 14 s left"]
