"""Signing in and out."""

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel

from emberwatch.config.settings import Strict
from emberwatch.console.api.context import TheLogins, User
from emberwatch.console.logins import COOKIE, SESSION_SECONDS, TooManyAttemptsError

router = APIRouter(tags=["access"])


class Credentials(Strict):
    name: str
    password: str


class Me(BaseModel):
    name: str
    signed_in: bool


@router.post("/login", status_code=204)
def login(given: Credentials, request: Request, response: Response, logins: TheLogins) -> None:
    try:
        address = request.client.host if request.client else ""
        cookie = logins.sign_in(given.name.strip(), given.password, address)
    except TooManyAttemptsError:
        raise HTTPException(429, "too many attempts; wait five minutes") from None
    if not cookie:
        raise HTTPException(401, "the name or the password is wrong")
    secure = "https" in (request.url.scheme, request.headers.get("origin", "").partition(":")[0])
    response.set_cookie(
        COOKIE, cookie, SESSION_SECONDS, secure=secure, httponly=True, samesite="strict"
    )


@router.post("/logout", status_code=204)
def logout(request: Request, response: Response, logins: TheLogins) -> None:
    logins.sign_out(request.cookies.get(COOKIE, ""))
    response.delete_cookie(COOKIE)


@router.get("/me")
def me(user: User, logins: TheLogins) -> Me:
    return Me(name=user, signed_in=logins.required)
