"""Programs as the front end reads them, on a device that defines no macros."""

from clcompat._language import options
from clcompat._language.dialect import Dialect
from clcompat._language.includes import Headers
from clcompat._language.preprocess import Roots, preprocess
from clcompat._language.source import SourceFile
from clcompat._language.unit import Unit


def tokens_of(source, given=""):
    parsed = options.parse(given)
    return preprocess(
        Roots.of(SourceFile("k.cl", source), parsed), Headers(parsed, {}), dict.fromkeys
    )


def unit_of(source, **dialect):
    return Unit(tokens_of(source), Dialect(**dialect))
