"""Takes the word for its rank, such as "province", out of a place's name. People mostly leave it out."""

import polars as pl

_BEFORE = (
    r"(?:Provincia|Província|Province|Região|Région|Regione|Departamento|Distrito|Estado|Prefectura|Préfecture|État)"
    r" (?:de |di |do |da |du |del |of |d[’'])?",
    r"(?:Provinz|Präfektur|Landkreis|Kabupaten|Kota|Provinsi|Mkoa wa|Wilaya ya|Республика|Республіка|Эль) ?[ -]",
    r"(?:محافظة|ولاية|مدينة|منطقة|إقليم|مقاطعة|إمارة|جهة|استان|شهرستان|ولایت) ",
)
_AFTER = (
    r" (?:District|Province|Governorate|Prefecture|Region|Division|Island|Sheng|Shi|ili|أوبلاست|जिला|ज़िला)",
    r"(?:特别行政区|[市县縣省県府都州区區]|(?:壮族|回族|维吾尔|藏族|羌族|彝族|苗族|傣族|白族|土家族|蒙古族?)*自治[区州县])",
    r" ?(?:특별자치[시도]|특별시|광역시|[시군구도주성현])",
)
_PATTERN = rf"^(?:{'|'.join(_BEFORE)})(.{{3,}})$|^(.{{2,}}?)(?:{'|'.join(_AFTER)})$"


def without_rank(name: pl.Expr) -> pl.Expr:
    """Null for a name that has no such word."""
    name = name.str.replace_all("[\u064b-\u065f\u200e\u200f]", "")  # Arabic's short vowels, and marks of direction
    return pl.coalesce(name.str.extract(_PATTERN, 1), name.str.extract(_PATTERN, 2))
