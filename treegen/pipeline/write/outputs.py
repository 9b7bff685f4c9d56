"""The files that are made from a model."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

lazy from matplotlib.figure import Figure

from treegen.codegen.languages import SUFFIXES, code_path, source
from treegen.codegen.seal import BLANK, as_written, sealed
from treegen.errors import not_found
from treegen.messages import Level, Message, note, texts
from treegen.model.file.save import SUFFIX, dumps
from treegen.model.flags import emit_command
from treegen.model.model import Model
from treegen.model.options import Options
from treegen.pipeline.config.settings import Settings
from treegen.pipeline.write.ownership import (
    PICTURE_MARK,
    PICTURES,
    Consent,
    claim,
    is_ours,
    objection,
)
from treegen.pipeline.write.staging import locked, write_all
from treegen.text import printable
lazy from treegen.codegen.verify.selftest import self_test
lazy from treegen.draw.canvas import as_bytes
lazy from treegen.draw.confusion import draw_confusion
lazy from treegen.draw.dot import dot
lazy from treegen.draw.figure import draw
lazy from treegen.draw.scene import FIGURE_NODES, scene
lazy from treegen.pipeline.write.succession import require_own_code
lazy from treegen.review.score.scores import Scores

SELF_TEST = "_selftest.h"


@dataclass(frozen=True)
class Pictures:
    kinds: Sequence[str] = ("png",)
    depth: int | None = None

    def __post_init__(self) -> None:
        for kind in self.kinds:
            if kind not in PICTURES:
                raise not_found("--picture: no format", kind, PICTURES, "--picture")


def pictures_for(settings: Settings) -> Pictures | None:
    pictures = Pictures(settings.picture or ["png"], settings.picture_depth)
    return None if settings.no_pictures else pictures


@dataclass
class Written:
    changed: list[Path] = field(default_factory=list)
    unchanged: list[Path] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)

    def as_json(self) -> dict[str, list[str]]:
        return {"wrote": list(map(str, self.changed)), "unchanged": list(map(str, self.unchanged))}


class Outputs:
    """The files that are asked for, and any that treegen wrote earlier, so none goes stale."""

    def __init__(
        self, folder: Path, name: str, languages: Sequence[str], pictures: Pictures | None
    ) -> None:
        def wanted(paths: Mapping[str, Path], asked: Sequence[str]) -> dict[str, Path]:
            return {kind: path for kind, path in paths.items() if kind in asked or is_ours(path)}

        self.folder, self.model = folder, folder / (name + SUFFIX)
        code = {language: code_path(folder, name, language) for language in SUFFIXES}
        self.code = wanted(code | {"self-test": folder / (name + SELF_TEST)}, languages)
        drawn = {kind: folder / f"{name}.{kind}" for kind in ("dot", *PICTURES)}
        self.pictures = wanted(drawn, ["dot", *pictures.kinds]) if pictures else {}
        self._depth = pictures.depth if pictures else None
        self._skipped = {} if pictures else wanted(drawn, ())

    def redraw_skipped_pictures(self) -> None:
        self.pictures, self._skipped = self.pictures | self._skipped, {}

    @property
    def generated(self) -> list[Path]:
        return [*self.code.values(), *self.pictures.values()]

    def stale(self, model: Model) -> list[Path]:
        """The model file and the code files that do not hold what a build would write."""
        return [path for path, text in self._texts(model, True).items() if not _holds(path, text)]

    def write(
        self, model: Model, with_model: bool, others: Mapping[Path, bytes] = frozendict()
    ) -> Written:
        """`others` are written with the rest, so that a failure leaves all of them as they were."""
        written = Written()
        contents = self._texts(model, with_model)
        if "dot" in self.pictures:
            contents[self.pictures["dot"]] = dot(model, self._depth)
        files = {path: text.encode() for path, text in contents.items() if not _holds(path, text)}
        files |= self._figures(model, written.messages)
        files |= others
        if self.model in files:  # last, so that it is never newer than what was made from it
            files[self.model] = files.pop(self.model)
        write_all(files)
        everything = [*self.generated, *([self.model] if with_model else []), *others]
        written.changed = [path for path in everything if path in files]
        written.unchanged = [path for path in everything if path not in files]
        if self._skipped and self.model in files:
            command = emit_command(self.model)
            written.messages.append(
                note(f"the pictures still show the earlier model; {command} redraws them")
            )
        return written

    def _texts(self, model: Model, with_model: bool) -> dict[Path, str]:
        contents = {self.model: dumps(model)} if with_model else {}
        for language, path in self.code.items():
            is_source = language in SUFFIXES
            contents[path] = source(model, language) if is_source else self_test(model)
        return contents

    def _figures(self, model: Model, messages: list[Message]) -> dict[Path, bytes]:
        """A picture holds a digest of what it shows, so an unchanged one is not drawn again."""
        if not self.pictures:
            return {}
        shown = scene(model, self._depth, FIGURE_NODES)
        creator = f"{PICTURE_MARK} {hashlib.sha256(ascii(shown).encode()).hexdigest()[:16]}"
        due = {
            kind: path
            for kind, path in self.pictures.items()
            if kind in PICTURES and not _shows(path, creator)
        }
        if not due:
            return {}
        figure, fonts = draw(shown)
        if shown.cut_at is not None:
            messages.append(
                note(f"the picture is cut at depth {shown.cut_at}; --picture-depth sets that")
            )
        if fonts.note:
            messages.append(note(fonts.note))
            creator = PICTURE_MARK  # so that it is drawn again once the font is there
        return {path: _picture(figure, kind, creator) for kind, path in due.items()}


def write_again(model: Model, languages: Sequence[str], settings: Settings) -> Written:
    """For `emit`: writes all but the model file."""
    languages = Options(lang=tuple(languages or model.options.lang)).lang
    outputs = Outputs(Path(settings.out or ""), model.name, languages, pictures_for(settings))
    with locked(outputs.folder):
        replaced = claim(outputs.generated, Consent.of(settings.force))
        if not settings.force:
            require_own_code(model, outputs.model, outputs.code)
        written = outputs.write(model, with_model=False)
    written.messages += replaced
    return written


def write_self_test(model: Model, folder: Path, force: bool) -> list[str]:
    """Returns notes."""
    path = folder / (model.name + SELF_TEST)
    replaced = claim([path], Consent.of(force))
    write_all({path: self_test(model).encode()})
    return [*texts(replaced, Level.NOTICE), f"wrote {printable(path)}"]


def write_confusion(scores: Scores, path: Path, force: bool) -> list[str]:
    """Returns notes."""
    if (kind := path.suffix[1:].lower()) not in PICTURES:
        raise not_found("--plot: no format", kind, PICTURES)
    replaced = claim([path], Consent.of(force))
    figure, fonts = draw_confusion(scores)
    write_all({path: _picture(figure, kind, PICTURE_MARK)})
    return [*texts(replaced, Level.NOTICE), *filter(None, [fonts.note])]


def _picture(figure: Figure, kind: str, creator: str) -> bytes:
    if kind != "svg":
        return as_bytes(figure, kind, creator)
    return sealed(as_written(as_bytes(figure, kind, f"{creator}, seal {BLANK}"))).encode()


def _shows(path: Path, creator: str) -> bool:
    return path.is_file() and creator.encode() in path.read_bytes() and not objection(path)


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and as_written(path.read_bytes()) == text
