"""Teaching a camera its look-alikes, from the incidents that were marked false."""

from fastapi import APIRouter, HTTPException, Response
from pydantic import BaseModel, Field

from emberwatch.config.fields import Strict
from emberwatch.console.api.context import Admin, Operator, TheCamera, TheService, gives
from emberwatch.pipeline.learning_trial import LEAST_INCIDENTS, Evidence
from emberwatch.service.look_alikes import Learned

router = APIRouter(prefix="/cameras/{camera}/look-alikes", tags=["look-alikes"])


class Shown(Strict):
    id: str = Field(description="Of the proposal that was shown.")


class Learning(BaseModel):
    id: str
    time: str
    examples: int
    evidence: Evidence

    @classmethod
    def of(cls, learned: Learned | None) -> "Learning | None":
        if not learned:
            return None
        examples = len(learned.memory.examples) if learned.memory else 0
        return cls(id=learned.id, time=learned.time, examples=examples, evidence=learned.evidence)


class LookAlikes(BaseModel):
    marked_false: int = Field(description="The incidents that it can learn from.")
    needed: int = LEAST_INCIDENTS
    in_use: Learning | None
    proposed: Learning | None


@router.get("")
def get_look_alikes(camera: TheCamera) -> LookAlikes:
    store = camera.look_alikes
    in_use, proposed = Learning.of(store.in_use()), Learning.of(store.proposed)
    return LookAlikes(marked_false=len(store.marked("false")), in_use=in_use, proposed=proposed)


@router.get("/examples", **gives("image/jpeg"))
def look_alike_examples(id: str, camera: TheCamera) -> Response:
    """The crops of the memory that has this `id`."""
    for learned in (camera.look_alikes.proposed, camera.look_alikes.in_use()):
        if learned and learned.id == id and learned.memory:
            return Response(learned.memory.sheet, media_type="image/jpeg")
    raise HTTPException(404, "there is no such memory")


@router.post("")
def propose_look_alikes(camera: TheCamera, service: TheService, user: Admin) -> LookAlikes:
    """Learn, and try the result on recorded incidents. Nothing changes until it is accepted."""
    camera.look_alikes.propose(service.pipeline, camera.settings)
    return get_look_alikes(camera)


@router.put("")
def use_look_alikes(
    shown: Shown, camera: TheCamera, service: TheService, user: Admin
) -> LookAlikes:
    """Accept the proposal. One that has a `refusal` cannot be, and gives 409."""
    with service.site.change():
        if camera.look_alikes.use(shown.id, user):
            camera.look_alikes.proposed = None
            service.restart_camera(camera.name)
    return get_look_alikes(camera)


@router.delete("")
def forget_look_alikes(camera: TheCamera, service: TheService, user: Operator) -> LookAlikes:
    """Have the camera alarm as it did before it learned anything."""
    with service.site.change():
        if camera.look_alikes.forget(user):
            service.restart_camera(camera.name)
    return get_look_alikes(camera)
