"""Reads an uploaded file with the command's readers. It is never written to a disk."""

import asyncio
import json
import os
import subprocess
import sys
from functools import partial

from fastapi import HTTPException, Request

from guided_fairseq.web.bodies import MAX_DOCUMENT_CHARACTERS, read_content
from guided_fairseq.web.wording import is_from_the_page
from guided_fairseq.web.worker import Event, Job, Worker

MAX_FILE_BYTES = 64 * 2**20
SECONDS_TO_READ = 120
_MOST_IN_MEMORY = 4


class Uploads:
    def __init__(self) -> None:
        self._worker = Worker.in_background()
        self._room = asyncio.Semaphore(_MOST_IN_MEMORY)

    async def read(self, request: Request) -> Event:
        """The name tells the format, and stands in messages. No file of that name is opened."""
        name = request.query_params.get("name") or "The file"
        async with self._room:
            content = await read_content(request, "application/octet-stream", MAX_FILE_BYTES)
            encoding = request.query_params.get("encoding")
            work = partial(_read, name, encoding, is_from_the_page(request), content)
            return await self._worker.submit(request, work).result()


def _read(
    name: str, encoding: str | None, is_for_the_page: bool, content: bytearray, job: Job
) -> Event:
    """In a process of its own, since a parser can be stopped in no other way, and may crash."""
    with subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.reader"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,  # Ctrl-C is for the server, which then ends the job
    ) as process:
        job.on_end(process.kill)
        head = json.dumps([name, encoding, is_for_the_page, MAX_DOCUMENT_CHARACTERS]) + "\n"
        try:
            output, _ = process.communicate(head.encode() + content, SECONDS_TO_READ)
        except subprocess.TimeoutExpired:
            process.kill()
            raise HTTPException(
                422, f"{name} took over {SECONDS_TO_READ} seconds to read. Split it."
            ) from None
    if process.returncode:
        raise HTTPException(422, f"{name} could not be read. Save it again, or as text.")
    if "error" in (answer := json.loads(output)):
        raise HTTPException(422, answer["error"])
    return answer
