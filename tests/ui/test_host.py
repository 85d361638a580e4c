import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from bokeh.document import Document
from panel.io import document as dispatching

import kdash.ui.host  # noqa: F401  (mends Panel)


@pytest.mark.skipif(not hasattr(dispatching, "_WRITE_MSGS"), reason="only Panel 1.9 has this queue")
def test_a_message_that_is_queued_while_others_are_being_sent_is_sent_too(monkeypatch):
    class Connection:
        _socket = None

    document, connection, sent = Document(), Connection(), []

    def queue(message):
        dispatching._WRITE_BLOCK[document] = True
        dispatching._WRITE_MSGS.setdefault(document, {})[connection] = [message]

    async def write(message):
        sent.append(message)
        if message == "first":
            queue("second")

    async def run_the_task_of_each():
        queue("first")
        for _ in range(2):
            await dispatching._dispatch_msgs(document)

    monkeypatch.setattr(dispatching, "dispatch_django", lambda connection, msg: [write(msg)])
    with ThreadPoolExecutor(1) as thread:  # Playwright may have a loop running on this one
        thread.submit(asyncio.run, run_the_task_of_each()).result()
    assert sent == ["first", "second"]
