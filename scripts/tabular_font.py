"""Copy a font with its tabular figures made the default, since Qt 6.4 cannot ask for a font's features.

Usage: tabular_font.py SOURCE FAMILY OUTPUT
"""

import sys

from fontTools.ttLib import TTFont

FAMILY_NAMES = (1, 16)


def main(source: str, family: str, output: str) -> None:
    font = TTFont(source, recalcTimestamp=False)
    features = font["GSUB"].table
    tabular = next(record.Feature for record in features.FeatureList.FeatureRecord if record.FeatureTag == "tnum")
    glyphs = features.LookupList.Lookup[tabular.LookupListIndex[0]].SubTable[0].mapping
    for table in font["cmap"].tables:
        for digit in map(ord, "0123456789"):
            if table.cmap.get(digit) in glyphs:
                table.cmap[digit] = glyphs[table.cmap[digit]]
    # Under its own name, an installed copy of the original would be chosen in its place.
    for name in font["name"].names:
        if name.nameID in FAMILY_NAMES:
            name.string = family
    font.save(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
