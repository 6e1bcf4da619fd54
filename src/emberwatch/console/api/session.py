"""Signing in and out."""

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel

from emberwatch.config.fields import Strict
from emberwatch.console.accounts import Role
from emberwatch.console.api.context import TheLogins
from emberwatch.console.logins import COOKIE, SESSION_SECONDS, Logins, TooManyAttemptsError

router = APIRouter(tags=["access"])


class Credentials(Strict):
    name: str
    password: str


class Me(BaseModel):
    name: str
    role: Role
    signed_in: bool


def check_login(given: Credentials, request: Request, logins: Logins) -> str:
    """A new session's cookie."""
    try:
        address = request.client.host if request.client else ""
        cookie = logins.sign_in(given.name.strip(), given.password, address)
    except TooManyAttemptsError:
        raise HTTPException(429, "too many attempts; wait five minutes") from None
    if not cookie:
        raise HTTPException(401, "the name or the password is wrong")
    return cookie


@router.post("/login", status_code=204)
def login(given: Credentials, request: Request, response: Response, logins: TheLogins) -> None:
    cookie = check_login(given, request, logins)
    secure = "https" in (request.url.scheme, request.headers.get("origin", "").partition(":")[0])
    response.set_cookie(
        COOKIE, cookie, SESSION_SECONDS, secure=secure, httponly=True, samesite="strict"
    )


@router.post("/logout", status_code=204)
def logout(request: Request, response: Response, logins: TheLogins) -> None:
    logins.sign_out(request.cookies.get(COOKIE, ""))
    response.delete_cookie(COOKIE)


@router.get("/me")
def me(request: Request, logins: TheLogins) -> Me:
    name, role = request.state.user
    return Me(name=name, role=role, signed_in=logins.required)
