"""Other ways to encode or type what a reader sees as the same letters.

Unicode's normal forms do not unite these. Its standard lists most of the Indic ones as
sequences not to use, and Lucene and PyThaiNLP mend many of the others. Stored models
rest on this table, so a new entry needs a new version of the rules.
"""

from .._runtime.types import Array
from .code_points import read_map

# Arabic, Persian and Urdu keyboards give different codes for yeh, kaf and heh, and for
# the separators within numbers. Alef maksura and yeh barree tell words apart, and stay.
_ARABIC = (
    """6cc:64a 6cc,654:626 6a9:643 6c1:647 6c0:647,654 6c2:647,654 66b:2e 66c:2c"""
)

# A vowel that was built from the parts that it looks like, script by script.
_INDIC_VOWELS = """
905,93e:906 905,945:972 905,946:904 905,949:911 905,94a:912 905,94b:913 905,94c:914
905,93e,945:911 905,93e,946:912 905,93e,947:913 905,93e,948:914 906,945:911 906,946:912
906,947:913 906,948:914 909,941:90a 90f,945:90d 90f,946:90e 90f,947:910 93e,945:949
93e,946:94a 93e,947:94b 93e,948:94c
985,9be:986 98b,9c3:9e0 98c,9e2:9e1
a05,a3e:a06 a05,a48:a10 a05,a4c:a14 a41,a41:a42 a72,a3f:a07 a72,a40:a08 a72,a47:a0f
a73,a41:a09 a73,a42:a0a a73,a4b:a13
a85,abe:a86 a85,ac5:a8d a85,ac7:a8f a85,ac8:a90 a85,ac9:a91 a85,acb:a93 a85,acc:a94
a85,abe,ac5:a91 a85,abe,ac7:a93 a85,abe,ac8:a94 a86,ac5:a91 a86,ac7:a93 a86,ac8:a94
abe,ac5:ac9 abe,ac7:acb abe,ac8:acc
b05,b3e:b06 b0f,b57:b10 b13,b57:b14
b89,bd7:b8a
c12,c4c:c14 c12,c55:c13 c2c,c41,c41:c0b c3f,c55:c40 c46,c55:c47 c4a,c55:c4b
c92,ccc:c94
d07,d57:d08 d09,d57:d0a d0e,d46:d10 d12,d3e:d13 d12,d57:d14 d46,d46:d48
d85,dcf:d86 d85,dd0:d87 d85,dd1:d88 d8b,ddf:d8c d8d,dd8:d8e d8f,ddf:d90 d91,dca:d92
d91,dd9:d93 d94,ddf:d96
"""

# Consonants as they were written before they had codes of their own: Marathi's eyelash
# ra, Bengali's khanda ta, Malayalam's chillus, and the two ways to write its nta.
_INDIC_CONSONANTS = """
930,94d,200d:931,94d 9a4,9cd,200d:9ce d23,d4d,200d:d7a d28,d4d,200d:d7b d30,d4d,200d:d7c
d32,d4d,200d:d7d d33,d4d,200d:d7e d15,d4d,200d:d7f d7b,d4d,d31:d28,d4d,d31
"""


def respellings(digits: Array) -> dict[str, str]:
    """Map runs of one to three code points to their usual form.

    `digits` has the code points of all decimal digits, which come in rows from 0 to 9.
    """
    table = read_map(f"{_ARABIC} {_INDIC_VOWELS} {_INDIC_CONSONANTS}")
    table |= {chr(code): str(i % 10) for i, code in enumerate(digits) if code > 127}
    return table | _key_orders(0xE00) | _key_orders(0xE80)


def _key_orders(block: int) -> dict[str, str]:
    """Give the keys that draw the same glyphs, in Thai or in Lao, laid out alike."""

    def keys(*places: int) -> list[str]:
        return [chr(block + place) for place in places]

    a, aa, am, e, ae, ring = keys(0x30, 0x32, 0x33, 0x40, 0x41, 0x4D)
    tones = keys(*range(0x48, 0x4D))  # with the mark that silences a letter
    stacked = keys(0x31, *range(0x34, 0x3C), 0x47, 0x4D)  # above or below a consonant
    table = {e + e: ae, ring + aa: am}
    table |= {mark * times: mark for mark in stacked + tones for times in (2, 3)}
    for tone in tones:
        table |= {tone + vowel: vowel + tone for vowel in stacked}
        table |= {vowel + tone: tone + vowel for vowel in (a, aa, am)}
        orders = [ring + tone + aa, tone + ring + aa, ring + aa + tone]
        table |= dict.fromkeys(orders, tone + am)
    return table
