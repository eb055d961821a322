#!/bin/sh
# Rebuilds the two fonts beside this script from DejaVu 2.37, with `pyftsubset` from fontTools.
# Usage: subset.sh FOLDER_WITH_DEJAVU
set -eu
latin=20-7E,A0-17F,232,233,300-30C,1E20,1E21,1E40-1E45,1E56-1E61,1E6A,1E6B,1E7C,1E7D,1E86-1E91,20D7
greek=391-3C9,3D1,3D5,3D6,3F1,3F5
cyrillic=401,410-44F,451
punctuation=2009,2010-2026,2030,2032-2034,2070-209C,FFFD
letterlike=2102,210F,2112,2113,2115,211A,211D,2124,212B
maths=2190-2195,21A6,21D0-21D4,2200-222E,223C,2243,2245,2248,2260-2265,226A,226B,2272,2273,2282-2287,2295,2297,2299,22A4,22A5,22C5,22C6,2308-230B,27E8,27E9

subset() {
    pyftsubset "$1" --output-file="$(dirname "$0")/$2" --unicodes="$3" --no-hinting --legacy-kern \
        --layout-features= --drop-tables+=GSUB,GPOS,GDEF,MATH,FFTM
}
subset "$1/DejaVuSans.ttf" upright.ttf "$latin,$greek,$cyrillic,$punctuation,$letterlike,$maths"
subset "$1/DejaVuSans-Oblique.ttf" italic.ttf "41-5A,61-7A,C0-17F,232,233,1E86-1E91,$greek"
