"""Text that makes a careless scanner go over the same ground again and again."""

# A head, a unit to repeat, and a tail.
SOURCES = {
    "open comment": ("/*", "x ", ""),
    "open comments": ("", "/* ", ""),
    "stars": ("/", "*", ""),
    "open string": ('"', "a\\b", ""),
    "open strings": ("", '"\\', "\n"),
    "escaped quotes": ('"', '\\"', ""),
    "apostrophes": ("", "'\\", "\n"),
    "line comment": ("//", "\\ ", ""),
    "backslashes": ("", "\\", ""),
    "splices": ("a", "\\\n", "b"),
    "spliced name": ("", "a\\\n", ""),
    "spaces after a backslash": ("\\", " ", "x"),
    "spaces": ("", " ", "x"),
    "blank lines": ("", "\n", "x"),
    "indented blank lines": ("", " \n", "x"),
    "name": ("", "a", ""),
    "number": ("1", "e+", ""),
    "hashes": ("", "#", ""),
    "spaces after a hash": ("#", " ", "@"),
    "open includes": ("", "#include <", ""),
    "open queries": ("", "__has_include(<", ""),
    "missing headers": ("", '#include "no"\n', ""),
    "open conditionals": ("", "#if 1\n", ""),
    "conditionals": ("", "#if 1\n#endif\n", ""),
    "line directives": ("", '#line 7 "f"\n', ""),
    "pragmas": ("", "#pragma OPENCL ", ""),
    "definitions": ("", "#define A 1\n", ""),
    "pastings": ("#define A(a) exp ", "a ## ", "2"),
    "sum": ("int f() { return ", "1 + ", "1; }"),
    "statements": ("void f(int i) {", "i++;", "}"),
    "declarations": ("", "int a;", ""),
    "table": ("__constant int t[] = {", "1,", "};"),
    "open parentheses": ("", "(", ""),
    "open braces": ("", "{", ""),
    "kernels": ("", "__kernel ", ""),
    "qualifiers": ("", "__global ", ""),
    "inlines": ("", "inline ", ""),
    "open calls": ("", "printf(", ""),
    "uses of a built-in": ("", "ctz ", ""),
    "constants": ("", "M_PI*", ""),
    "file names": ("void f() {", "__FILE__;", "}"),
    "not ascii": ("", "é ", ""),
}

OPTIONS = {
    "definitions": ("", "-DA=1 ", ""),
    "one definition": ("-DA=", "x", ""),
    "open quote": ('-DA="', "x ", ""),
    "open apostrophes": ("-DA=", "\\'", "'"),
    "escaped quotes": ('-DA="', '\\"', ""),
    "backslashes": ("-DA=", "\\", ""),
    "open parentheses": ("-DA=", "( ", ""),
    "windows folders": ("", '"C:\\', ""),
    "windows backslashes": ('"-IC:', "\\", "x"),
    "spaces": ("-w", " ", "-w"),
}


def repeated(parts, size):
    head, unit, tail = parts
    return head + unit * (size // len(unit)) + tail
