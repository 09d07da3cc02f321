"""One source that needs no headers, no macros from the options and no clcompat."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace

from .._catalogue.catalogue import Catalogue
from .._catalogue.profile import DeviceProfile
from . import options, repairs, rules, triggers
from .actions import perform
from .draft import Draft, Job, Unsound
from .macros import Malformed
from .plan import Compiler, Plan, Refusal, Request
from .preprocess import Facts, preprocess
from .repairs import Attempt

# Polyfills size their loops by the largest group, and Intel's CPU driver allows the largest.
ANY_DEVICE = DeviceProfile(max_work_group_size=8192)

_OF_THE_DEVICE = re.compile(
    r"cl_\w+|__opencl_c_\w+|__OPENCL_\w+|__IMAGE_SUPPORT__|CL_VERSION_\w+|FP_FAST_FMA\w*"
    r"|CLCOMPAT_(?:HAS|DRIVER)_\w+"
)


def write(
    request: Request, catalogue: Catalogue, compiler: Compiler | None
) -> tuple[Plan, Attempt | None]:
    """With a compiler, its repairs are included, and the attempt tells whether that built."""
    # A host has no cache of ours to keep fresh, and a cautious draft never adds -cl-std.
    unwanted = [it.id for it in catalogue.active if it.action.rewrite == "header-digest"]
    catalogue = replace(
        catalogue, switches={**catalogue.switches, **dict.fromkeys(unwanted, False)}
    )
    draft = rules.start(request, catalogue, compiler, cautious=True)
    folded = [it for it in draft.options if it.flag in ("-D", "-U", "-I", "-isystem", "-include")]
    draft.options = [option for option in draft.options if option not in folded]
    draft.moved += folded
    draft.inline = True
    if draft.headers.incomplete or draft.headers.recursive:
        draft.tokens = draft.expanded()
    _add_polyfills(draft)
    attempt = repairs.repair(draft) if compiler else None
    if ANY_DEVICE in request.profiles:
        _refuse_one_device_s_answers(draft)
    for token in draft.try_expanded() or ():
        if token.kind == "directive" and token.text.startswith("#include"):
            raise Refusal(f"{token.place}: error: {token.text}: no such header. Add -I FOLDER.")
    plan = draft.plan(draft.render())
    return replace(plan, options=options.words(draft.options)), attempt


def _add_polyfills(draft: Draft) -> None:
    """All that the program uses, since nothing can be repaired once it has left."""
    for workaround in draft.catalogue.active:
        provides = workaround.action.prelude and workaround.trigger.names and workaround.diagnostics
        if provides and (names := triggers.fires(draft, workaround.trigger)):
            why = f"portable; uses {', '.join(sorted(names)[:5])}"
            try:
                perform(draft, Job(workaround, why, names))
            except Unsound as error:
                raise Refusal(f"{error} [{workaround.id}]") from None


def _refuse_one_device_s_answers(draft: Draft) -> None:
    """A rewrite resolves every #if, and CLCOMPAT_DRIVER_ macros have no driver to stand for."""
    tested = {name for name in draft.usage.words if name.startswith("CLCOMPAT_DRIVER_")}

    def ask(names: Collection[str]) -> Facts:
        tested.update(filter(_OF_THE_DEVICE.fullmatch, names))
        return {}

    if draft.tokens is not None:
        try:
            preprocess(draft._roots, draft.headers, ask)
        except Malformed:
            tested.add("the driver's macros")
    if tested:
        raise Refusal(
            f"{draft.request.name}: error: the program tests {', '.join(sorted(tested))}, and one "
            "source with its workarounds would fix the answer. Say which device it is for, with "
            "--device or --target."
        )
