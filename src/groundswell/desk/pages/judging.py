"""Records a judgement, and tells open pages of those that others made."""

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from groundswell.desk.forms import own_path, read_form, remember_analyst
from groundswell.desk.memory import Memory
from groundswell.desk.pages.alert import known_id
from groundswell.desk.rendering import page
from groundswell.store import marks

_MOST_ALERTS = 100  # more than any page shows


async def mark(request: Request) -> Response:
    return await run_in_threadpool(_record, request, await read_form(request))


def _record(request: Request, form: dict[str, str]) -> Response:
    memory: Memory = request.app.state.memory
    shown = memory.current()
    id, analyst = known_id(request, shown), form.get("analyst", "").strip()
    note = form.get("note", "").replace("\r\n", "\n").strip()
    marks.record(memory.root, shown.results, id, form.get("judgement", ""), note, analyst)
    back = f"{own_path(form['back'])}#alert-{id}" if "back" in form else f"/alerts/{id}"
    return remember_analyst(request, RedirectResponse(back, 303), analyst)


def changes(request: Request) -> Response:
    """The parts of a page that change while it is open, unless it has seen this version of them."""
    shown, asked = request.app.state.memory.current(), request.query_params
    if asked.get("seen") == shown.version:
        return Response(status_code=204)
    return page(request, shown, "changes.html", ids=asked.get("alerts", "").split()[:_MOST_ALERTS])
