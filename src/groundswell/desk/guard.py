"""The checks that every request passes, and the headers that every answer carries."""

from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response

from groundswell.desk.access import SESSION_SECONDS, Access
from groundswell.desk.forms import own_path, read_form, set_cookie
from groundswell.desk.rendering import problem, render

_SESSION = "groundswell_session"
_LONGEST_ADDRESS = 4000  # characters of the path and the query
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
        " form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",  # with "no-referrer", a browser would not say where a form came from either
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Guard(BaseHTTPMiddleware):
    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        return with_headers(await _refusal(request, request.app.state.access) or await call_next(request))


def with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")  # a deleted post must not stay in a browser
    return response


async def _refusal(request: Request, access: Access) -> Response | None:
    path, query = request.scope["path"], request.scope["query_string"].decode("latin-1")
    if not access.answers_to(request.headers.get("host", "")):
        advice = "Behind a reverse proxy, give its name: groundswell serve --allow-host NAME"
        return PlainTextResponse(f"The desk does not answer to this host name. {advice}\n", 400)
    if len(path) + len(query) > _LONGEST_ADDRESS:
        return problem(414, "That address is too long.")
    if request.method not in ("GET", "HEAD") and not access.is_same_site(request.headers):
        return problem(403, "That form came from another site, so nothing was recorded.")
    if path.startswith("/static/") or path == "/sign-in":
        return None
    if access.admits(request.cookies.get(_SESSION, ""), request.headers.get("authorization", "")):
        return None
    wanted = f"{path}?{query}".rstrip("?") if request.method == "GET" else "/"
    return render("sign_in.html", 401, wanted=wanted, failed=False)


async def sign_in(request: Request) -> Response:
    """The secret comes in a form's body, so that it is in no address and no log."""
    if request.method != "POST" or not request.app.state.access.secret:
        return RedirectResponse("/", 303)
    form, access = await read_form(request), request.app.state.access
    wanted = own_path(form.get("wanted", ""))
    if not access.is_secret(form.get("secret", "")):
        return render("sign_in.html", 401, wanted=wanted, failed=True)
    return set_cookie(request, RedirectResponse(wanted, 303), _SESSION, access.new_session(), SESSION_SECONDS)
