"""Users and their roles."""

from typing import Annotated

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from emberwatch.config.fields import Name, Strict
from emberwatch.console.accounts import Role, role_of
from emberwatch.console.api.context import ADMINS_ONLY, Admin, TheLogins, TheService
from emberwatch.console.api.session import Credentials, check_login
from emberwatch.errors import RefusedError

router = APIRouter(tags=["access"])

_Password = Annotated[str, Field(max_length=1000)]


class User(BaseModel):
    name: str
    role: Role


class NewUser(Strict):
    name: Name
    password: _Password
    role: Role


class UserChanges(Strict):
    password: _Password | None = Field(None, description="This ends their sessions and tokens.")
    role: Role | None = None


class OwnPassword(Strict):
    old: _Password
    new: _Password


@router.get("/users", dependencies=[ADMINS_ONLY])
def list_users(logins: TheLogins) -> list[User]:
    return [User(name=name, role=role_of(user)) for name, user in logins.accounts.all().items()]


@router.post("/users", status_code=201)
def add_user(new: NewUser, logins: TheLogins, service: TheService, by: Admin) -> User:
    """The first must be an admin. From then on, everybody has to sign in."""
    if new.name in logins.accounts.all():
        raise RefusedError("there is a user of that name already")
    logins.accounts.set_password(new.name, new.password, new.role)
    service.site.log("add", None, user=new.name, role=new.role, by=by)
    return User(name=new.name, role=new.role)


@router.patch("/users/{name:path}", status_code=204)
def change_user(
    name: str, changes: UserChanges, logins: TheLogins, service: TheService, by: Admin
) -> None:
    if name not in logins.accounts.all():
        raise RefusedError("there is no such user")
    said: dict[str, object] = {"role": changes.role} if changes.role else {}
    if changes.password is not None:
        logins.accounts.set_password(name, changes.password, changes.role)
        said["password"] = True
    elif changes.role:
        logins.accounts.set_role(name, changes.role)
    if said:
        service.site.log("change", None, user=name, settings=said, by=by)


@router.delete("/users/{name:path}", status_code=204)
def remove_user(name: str, logins: TheLogins, service: TheService, by: Admin) -> None:
    logins.accounts.remove(name)
    service.site.log("remove", None, user=name, by=by)


@router.put("/me/password", status_code=204)
def change_own_password(
    given: OwnPassword, request: Request, logins: TheLogins, service: TheService
) -> None:
    """It ends your sessions and tokens."""
    name = request.state.user.name
    logins.sign_out(check_login(Credentials(name=name, password=given.old), request, logins))
    logins.accounts.set_password(name, given.new)
    service.site.log("change", None, user=name, settings={"password": True}, by=name)
