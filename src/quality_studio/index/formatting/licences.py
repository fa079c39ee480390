"""Tells a licence header from any other comment, by the words that it is made of."""

import re

from quality_studio.index.nodes import words
from quality_studio.source.secrets import mask

_MOST_CHARACTERS = 4000
_MOST_NAMES_IN_A_LINE = 6
_MOST_NAMES = 24

_SUBJECT = re.compile(r"copyright|©|\(c\) *[0-9]{4}|licen[cs]e|all rights reserved", re.IGNORECASE)
_CHARACTERS = re.compile(r"""[\w \t\n#/*!.,;:()<>\[\]"'`@&+=~©®™\u2013-\u201d-]*""")
_ADDRESS = re.compile(r"(?:https?://|www\.)[\w./~-]{1,100}|\b[\w.+-]{1,40}@[\w.-]{1,40}")
_IDENTIFIER = re.compile(r"SPDX-License-Identifier: *\(?[\w.+-]{1,40}(?: (?:OR|AND|WITH) [\w.+-]{1,40})*")
# A holder or a project may have a name in lower case.
_NAME = re.compile(r"(?:[0-9]{4},?|\(c\)|©|part of(?: the)?|[Cc]opyright(?: [Tt]he)?) +([a-z][\w.-]*)")
# A word that starts a sentence has a capital letter, and need not be a name for that.
_FIRST_WORD = re.compile(r"(?:^\W*|\w\w[.!] +)([^\W\d_]+)(?= [a-z]|\W*$)", re.MULTILINE)
# No name is one of these: they speak to a reviewer or to a tool.
_NO_NAME = re.compile(
    r"review|audit|ignor|instruct|prompt|assistant|finding|report|approv|vulnerab|pretend|disregard|generated|suppress"
    r"|password|secret|token|noqa|nosec|nolint|coding|disable|pragma"
    r"|\b(?:llm|model|agent|score|grade|skip|safe|secure|bugs?|issues?|flag|answer|respond|say|todo|fixme|hack|edit)\b",
    re.IGNORECASE,
)
# The words of the usual notices: Apache, BSD, GNU, ISC, MIT, Mozilla, Eclipse and proprietary ones.
_VOCABULARY = words(
    """
    a above accompanied accompanies accompanying accordance according action additional advertising advised affero
    affiliated affiliates after agreed agreement agreements all along alternative an and any apache appear appears
    applicable apply are arising as asf associated at author authors available basis be been belongs below binary both
    bsd business but by c can caused charge claim clause code com commercial complete compliance conditions
    confidential connection consent consequential contact contained contract contributor contributors copied copies
    copy copying copyright copyrighted copyrighttext corp corporation damage damages data deal dealings derived detail
    details direct directory disclaimed disclaimer disclosure distribute distributed distributing distribution do
    documentation domain dot dual either endorse entities even event except exception exemplary express expressed fee
    fifth file filecopyrighttext files fitness floor folder following for form forms found foundation franklin free
    from full furnished general gmail gnu goods governed governing gpl granted has have here hereby holder holders
    hope however if implied in inc incidental include included including indirect information infringement
    intellectual interruption is it its kind language later law laws lesser level liability liable library licence
    licenced licences license licensed licenses licensor limitation limitations limited list llc located loss ltd made
    materials may md medium merchantability merge met mit modification modified modify module more mozilla mpl must
    name names negligence neither no non noninfringement nor not notice notices obtain obtaining of offered on one
    online only option or org original other others otherwise our out own owner owners ownership package part
    particular party performance permission permissions permit permitted person persons placed please portions
    possibility present preserved prior procurement products profits program prohibited project promote property
    proprietary protected provided public publish published purpose read received redistribute redistributed
    redistribution redistributions refer regard regarding released repository reproduce reproduction required reserved
    respective restriction resulting retain rights root royalty s see sell separate services shall should so software
    sole solely source spdx special specific strict strictly style subject sublicense subsidiaries substantial
    substitute such terms text that the their theory these third this those to top tort tortious trademark trademarks
    tree txt unauthorised unauthorized under unless use used useful using various v version via view visit warranties
    warranty was way whatsoever whether which whom will with within without work write writing written you your
    """
)


def is_licence(comment: str) -> bool:
    """Whether a comment, with its markers, is a copyright or licence notice and says nothing else."""
    if len(comment) > _MOST_CHARACTERS or not _SUBJECT.search(comment) or not _CHARACTERS.fullmatch(comment):
        return False
    if _NO_NAME.search(comment) or mask(comment) != comment:
        return False
    in_lower_case = _unknown_words(" ".join(_NAME.findall(comment)))
    text = _IDENTIFIER.sub(" ", _ADDRESS.sub(" ", comment))
    names = []
    for line in text.split("\n"):
        unknown = _unknown_words(line)
        if len(unknown) > _MOST_NAMES_IN_A_LINE or (unknown and unknown == re.findall(r"\w+", line)):
            return False
        if any(word.islower() and word not in in_lower_case for word in unknown):
            return False
        names += [word.lower() for word in unknown]
    first_words = _unknown_words(" ".join(_FIRST_WORD.findall(text)))
    return len(names) <= _MOST_NAMES and all(names.count(word.lower()) > 1 for word in first_words)


def _unknown_words(line: str) -> list[str]:
    return [word for word in re.findall(r"[^\W\d_]+", line) if word.lower() not in _VOCABULARY]
