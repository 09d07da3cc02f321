"""clang as the judge of our preprocessor and checker."""

import atexit
import json
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from clcompat._language import layout, options, tree, types
from clcompat._language.dialect import Dialect
from clcompat._language.includes import Headers
from clcompat._language.preprocess import Roots, preprocess
from clcompat._language.source import SourceFile, decode, encode
from clcompat._language.symbols import Symbol
from clcompat._language.tokens import tokenize
from clcompat._language.unit import Unit

CLANG = shutil.which("clang-15")
_FOLDER = tempfile.TemporaryDirectory()
atexit.register(_FOLDER.cleanup)
_LENIENT = ["-w", "-Wno-int-conversion", "-Wno-implicit-int", "-ferror-limit=0"]
_UNWRITTEN = ("ImplicitCastExpr", "ConstantExpr", "OpaqueValueExpr", "ExprWithCleanups")
_SHORT = {"unsigned char": "uchar", "unsigned short": "ushort", "unsigned int": "uint"}
_SHORT |= {"unsigned long": "ulong", "signed char": "char", "_Bool": "bool"}


def clang(text, *arguments):
    command = [CLANG, "-x", "cl", "-target", "spir64", *_LENIENT, *arguments, "-"]
    return subprocess.run(command, input=encode(text), capture_output=True)


def _flags(given):
    kept = ("-cl-std=", "-cl-single-precision-constant", "-cl-fast-relaxed-math")
    return ["-cl-std=CL1.2", *(it.flag for it in given if it.flag.startswith(kept))]


@cache
def _macros(*flags):
    lines = decode(clang("", "-E", "-dM", *flags).stdout).splitlines()
    return dict(re.match(r"#define (\w+)\S* ?(.*)", line).groups() for line in lines)


@cache
def _with_header(*flags):
    """Options for reading opencl-c.h, where the built-ins are overloads like any other."""
    path = Path(_FOLDER.name, f"{len(os.listdir(_FOLDER.name))}.pch")
    header = ["-cl-no-stdinc", *flags]
    clang("#include <opencl-c.h>\n", *header, "-S", "-Xclang", "-emit-pch", "-o", str(path))
    return [
        *header,
        "-Xclang",
        "-include-pch",
        "-Xclang",
        str(path),
        "-Xclang",
        "-fno-validate-pch",
    ]


@cache
def _base_typedefs(*flags):
    dump = clang("", "-fsyntax-only", "-Xclang", "-ast-dump=json", *flags)
    return _expressions(json.loads(dump.stdout), b"")[1]


def _facts(flags):
    def ask(names):
        lines = [
            f"#ifdef {name.partition('(')[0]}\nclcompat_answer {number} {name}\n#endif"
            for number, name in enumerate(names)
            if name in _macros(*flags) or "(" in name
        ]
        text = decode(clang("\n".join(lines), "-E", "-P", *flags).stdout) if lines else ""
        found = dict(re.findall(r"clcompat_answer (\d+) *(.*)", text))
        return {
            name: found.get(str(number), "1" if re.fullmatch(r"__has_\w+", name) else None)
            for number, name in enumerate(names)
        }

    return ask


def expanded(file, given):
    return preprocess(Roots.of(file, given), Headers(given, {}), _facts(_flags(given)))


def _code(output):
    text = re.sub(r"(?m)^\s*#.*", "", decode(output).partition("clcompat_start")[2])
    return [token.text for token in tokenize(SourceFile("", text))]


def preprocessed_by_both(file, given):
    """The tokens that clang makes of the program, and those that it makes of our expansion."""
    words = [it for option in given if option.value for it in (option.flag, option.value)]
    words += ["-iquote", str(file.folder)] if file.folder else []
    name = file.name.replace("\\", "\\\\")
    with tempfile.NamedTemporaryFile("w") as start:
        start.write("clcompat_start\n")
        start.flush()
        flags = ["-E", "-P", "-include", start.name, *_flags(given)]
        theirs = clang(f'#line 1 "{name}"\n{file.text}', *flags, *words)
        ours = clang(_text(expanded(file, given))[0], *flags)
    return _code(theirs.stdout) if theirs.returncode == 0 else None, _code(ours.stdout)


def _text(tokens):
    """Also the offset of each token that is not a directive."""
    parts, offsets, offset = [], [], 0
    for token in tokens:
        offsets += [] if token.is_directive else [offset]
        parts.append(f"\n{token.text}\n" if token.is_directive else f"{token.text} ")
        offset += len(encode(parts[-1]))
    return "".join(parts), offsets


@dataclass
class Verdict:
    expressions: int = 0
    calls: int = 0
    unknown: list = field(default_factory=list)
    wrong: list = field(default_factory=list)


def judge(file, given):
    """None if clang does not take the program."""
    flags = _flags(given)
    tokens = expanded(file, given)
    text, offsets = _text(tokens)
    dump = clang(text, "-fsyntax-only", "-Xclang", "-ast-dump=json", *_with_header(*flags))
    if dump.returncode:
        return None
    generic = options.language(given) >= "2.0"
    single = "-cl-single-precision-constant" in flags
    unit = Unit(tokens, Dialect(generic, later=generic, halves=True, single_constants=single))
    theirs, typedefs = _expressions(json.loads(dump.stdout), encode(text))
    typedefs = _base_typedefs(*flags) | typedefs
    verdict = Verdict(wrong=list(map(str, unit.problems)))
    callees = {it for call in unit.every(tree.Call) if call.name for it in tree.walk(call.callee)}
    # clang's dump says that these calls start at their first argument.
    shifted = {
        node.start
        for call in unit.every(tree.Call)
        if call.name and re.match("to_(global|local|private)$|__builtin_(mem|nan)", call.name.text)
        for node in [call, *call.arguments[:1]]
    }
    # It also has a conversion of its own around the operand of this one.
    shifted |= {it.operands[1].start for it in unit.every(tree.Intrinsic) if it.word == "bit_cast"}
    for node in unit.every(tree.Expression):
        if node in callees or isinstance(node, tree.Implicit | tree.Designated):
            continue
        if getattr(node, "mark", "") == "...":
            continue
        verdict.expressions += 1
        shown = " ".join(token.text for token in unit.tokens_of(node)[:12])
        where = f"{unit.token(node).place}: {shown}"
        starting_here = theirs.get(offsets[node.start])
        found = starting_here.pop(0) if starting_here else None
        if node.type is types.UNKNOWN:
            verdict.unknown.append(where)
        elif node.start in shifted or _is_retyped(unit, node):
            continue
        elif found:
            if getattr(node, "mark", "[") not in ("[", found.get("opcode")):
                verdict.wrong.append(f"{where}: clang applies {found.get('opcode')} last")
            if not _agrees(node.type, found["type"], typedefs):
                verdict.wrong.append(f"{where}: {node.type}, not {found['type']}")
            if isinstance(node, tree.Call) and (callee := _callee(found)):
                verdict.calls += 1
                if not _is_that_overload(unit, node, callee, offsets, typedefs):
                    chosen = node.function and node.function.type
                    verdict.wrong.append(f"{where}: calls {chosen}, not {callee['type']}")
        elif not _is_unrecorded(unit, node):
            verdict.wrong.append(f"{where}: clang has no such expression")
    verdict.wrong += _wrong_sizes(unit, text, _with_header(*flags))
    return verdict


def _is_retyped(unit, node):
    """clang gives a string its array's type, and casts a single-precision constant from double."""
    if isinstance(node, tree.String):
        return isinstance(unit.parents[node], tree.Declarator | tree.Braces | tree.Designated)
    is_macro = isinstance(node, tree.Name) and node.text.startswith("M_")
    return (is_macro or isinstance(node, tree.Constant)) and unit.dialect.single_constants


def _is_unrecorded(unit, node):
    """Whether clang's dump leaves this out, or does not tell where it was written."""
    hidden = (tree.Dimension, tree.Attribute, tree.TypeOf, tree.Designated, tree.Intrinsic)
    whole = next(it for it in unit.above(node) if not isinstance(it, tree.Implicit))
    if types.SAMPLER in (node.type, getattr(unit.parents[node], "type", None)):
        return True
    if isinstance(whole, tree.Braces) and types.UNKNOWN in whole.parts:  # an initialiser too many
        return True
    return any(
        isinstance(it, hidden)
        or (isinstance(it, tree.Call) and it.name and re.match("as_|to_|ATOMIC_", it.name.text))
        for it in [node, *unit.above(node)]
    )


def _expressions(root, text):
    """The written expressions that start at each offset, outermost first; and the typedefs."""
    found, typedefs, pending, macros = {}, {}, [root], set()
    while pending:
        node = pending.pop()
        pending += [*node.get("inner", ()), *node.get("array_filler", ())][::-1]
        if node.get("kind") == "TypedefDecl":
            typedefs.setdefault(node["name"], []).append(node["type"]["qualType"])
        if "valueCategory" not in node or node["kind"] in _UNWRITTEN or node.get("name") == "":
            continue
        begin, end = node["range"]["begin"], node["range"]["end"]
        offset = _offset(begin)
        if offset is None or offset >= len(text):
            continue
        if node["kind"] == "InitListExpr" and text[offset] != ord("{"):
            continue
        if _is_in_macro(begin) and _is_in_macro(end) and offset == _offset(end):
            if offset in macros:  # of the driver's macro, only the whole is written
                continue
            macros.add(offset)
        found.setdefault(offset, []).append(node)
    return found, typedefs


def _is_in_macro(location):
    return "expansionLoc" in location and not location["expansionLoc"].get("isMacroArgExpansion")


def _offset(location):
    key = "expansionLoc" if _is_in_macro(location) else "spellingLoc"
    return location.get(key, location).get("offset")


def _callee(call):
    node = call["inner"][0] if call["kind"] == "CallExpr" else {}
    while "inner" in node and "referencedDecl" not in node:
        node = node["inner"][0]
    declared = node.get("referencedDecl", {})
    return declared if declared.get("kind") == "FunctionDecl" else None


def _is_that_overload(unit, call, callee, offsets, typedefs):
    if not call.function:
        return False
    parameters = call.function.type.parameters
    if any(str(it) == "any" for it in parameters) or "__builtin" in callee["name"]:
        return True
    if isinstance(call.function, Symbol) and len(call.candidates) == 1:
        if "overloadable" not in call.function.words:
            return callee["name"] == call.function.name
    spelled = re.sub(r" __attribute__\(\(\w+\)\)$", "", callee["type"]["qualType"])
    theirs = _split(_last_parentheses(re.sub(r" __attribute__\(\(ext_\S+$", "", spelled)))
    theirs = [it for it in theirs if it not in ("", "void", "...")]
    return len(theirs) == len(parameters) and all(
        _matches(ours, it, typedefs) for ours, it in zip(parameters, theirs, strict=True)
    )


def _last_parentheses(text):
    depth = 0
    for index in reversed(range(len(text))):
        depth += (text[index] == ")") - (text[index] == "(")
        if not depth:
            return text[index + 1 : -1]
    return ""


def _split(text):
    parts, depth = [""], 0
    for letter in text:
        depth += (letter == "(") - (letter == ")")
        if letter == "," and not depth:
            parts.append("")
        else:
            parts[-1] += letter
    return [part.strip() for part in parts]


def _agrees(ours, theirs, typedefs):
    return any(
        _matches(ours, spelled, typedefs) for spelled in theirs.values() if spelled[:2] != "0x"
    )


_QUALIFIER = r"\b(?:const|volatile|restrict|__(?:private|global|local|constant|generic))\b"


def _matches(ours, spelled, typedefs, qualifiers=None, outer=""):
    """Whether clang's spelling is that of our type. `qualifiers` are those that it must have."""
    spelled = re.sub(r"\((?:unnamed|anonymous)[^)]*\)", "unnamed", spelled).strip()
    spelled = re.sub(
        r"\w+::|__attribute__\(\((?:aligned|may_alias|align_value).*?\)\)+", "", spelled
    )
    if isinstance(ours, types.Block | types.Pipe):
        return "^" in spelled or "pipe" in spelled or spelled.split()[-1] in typedefs
    if typeof := re.fullmatch(r"(.*)typeof ?\(.*\)(.*)", spelled):
        return bool(typeof)
    spelled = re.sub(r"\((__\w+) \*", r"\1 (*", spelled)
    spelled = re.sub(r"\((\*[^()]*)\)$", r"\1", spelled)
    grouped = re.fullmatch(r"(.*?)\((\*[^()]*)\)((?:\[\d*\])+)", spelled)
    if grouped and "[" not in grouped[2]:  # a pointer to an array
        inner, own = f"{grouped[1]}{grouped[2].rpartition('*')[0]}{grouped[3]}", grouped[2]
        if grouped[2].count("*") > 1:
            inner = f"{grouped[1]}({grouped[2].rpartition('*')[0]}){grouped[3]}"
        return _is_pointer(ours, inner, own.rpartition("*")[2] + outer, typedefs, qualifiers)
    if array := re.fullmatch(r"(.*?)\[(\d*)\]((?:\[\d*\])*)", spelled):
        return (
            isinstance(ours, types.Array)
            and ours.length in (None, int(array[2] or 0))
            and _matches(ours.element, array[1] + array[3], typedefs, qualifiers, outer)
        )
    if "*" in spelled:
        inner, _, own = spelled.rpartition("*")
        return _is_pointer(ours, inner, f"{own} {outer}", typedefs, qualifiers)
    words = f"{' '.join(re.findall(_QUALIFIER, spelled))} {outer}"
    name = " ".join(re.sub(_QUALIFIER, "", spelled).split())
    if _names(ours, name, typedefs):
        return _has(qualifiers, words)
    return any(
        _matches(ours, meant, typedefs, qualifiers, words)
        for meant in typedefs.get(name, ())
        if meant != name
    )


def _is_pointer(ours, target, own, typedefs, qualifiers):
    return (
        isinstance(ours, types.Pointer)
        and _has(qualifiers, own)
        and _matches(ours.target, target, typedefs, ours.qualifiers)
    )


def _has(qualifiers, words):
    if qualifiers is None:
        return True
    space = "".join(re.findall(r"__(\w+)", words)[:1])
    spaces = {"": ("", "private", "generic"), "any": (space,), "private": ("", "private")}
    const = qualifiers.const == ("const" in words.split()) or space == "constant"
    volatile = qualifiers.volatile == ("volatile" in words)
    return space in spaces.get(qualifiers.space, [qualifiers.space]) and const and volatile


def _names(ours, name, typedefs):
    if vector := re.fullmatch(
        r"(.*) __attribute__\(\((?:ext_vector_type\((\d+)|__vector_size).*", name
    ):
        return (
            isinstance(ours, types.Vector)
            and vector[2] in (None, str(ours.width))
            and _matches(ours.element, vector[1], typedefs)
        )
    if atomic := re.fullmatch(r"_Atomic\((.*)\)", name):
        return isinstance(ours, types.Atomic) and _matches(ours.value, atomic[1], typedefs)
    if isinstance(ours, types.Record | types.Enumeration):
        keyword, _, tag = name.partition(" ")
        # clang calls an unnamed struct by its typedef.
        if not ours.tag or ours.tag == name:
            return keyword == str(ours).split()[
                0
            ] or f"{str(ours).split()[0]} {name}" in typedefs.get(name, ())
        return name == str(ours) and bool(tag)
    return _SHORT.get(name, name.removeprefix("__")) == str(ours) or (name, ours) == (
        "_Float16",
        types.HALF,
    )


def _wrong_sizes(unit, text, flags):
    """Assertions about each size and enumerator that we know at program scope."""
    claims = {}
    for symbol in unit.symbols:
        if symbol.depth or not symbol.name or symbol.owner:
            continue
        found = layout.of(symbol.type, unit.dialect)
        if symbol.kind in ("typedef", "variable") and found:
            claims[symbol.name] = f"sizeof({symbol.name}) == {found.size}"
        elif symbol.kind == "enumerator" and symbol.number is not None:
            claims[symbol.name] = f"{symbol.name} == {symbol.number}LL"
    asserted = "".join(f'_Static_assert({it}, "wrong: {it}");\n' for it in claims.values())
    log = clang(f"{text}\n{asserted}", "-fsyntax-only", *flags).stderr if claims else b""
    return re.findall(r"error: .*(wrong: .*)", decode(log))


def file_at(path):
    return SourceFile(str(path), decode(Path(path).read_bytes()), Path(path).parent)
