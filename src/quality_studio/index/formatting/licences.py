"""Tells a licence header from any other comment, by the words that it is made of."""

import re

from quality_studio.index.nodes import words
from quality_studio.source.secrets import mask

_MOST_CHARACTERS = 4000
_MOST_NAMES_IN_A_LINE = 6
_MOST_NAMES = 24

_SUBJECT = re.compile(r"copyright|©|\(c\) *[0-9]{4}|licen[cs]e|all rights reserved", re.IGNORECASE)
_CHARACTERS = re.compile(r"""[\w \t\n#/*!.,;:()<>\[\]"'@&+=~©®™\u2013-\u201d-]*""")
_ADDRESS = re.compile(r"(?:https?://|www\.)[\w./~-]{1,100}|\b[\w.+-]{1,40}@[\w.-]{1,40}")
_IDENTIFIER = re.compile(r"SPDX-License-Identifier: *\(?[\w.+-]{1,40}(?: (?:OR|AND|WITH) [\w.+-]{1,40})*")
# A holder or a project may have a name in lower case.
_NAME = re.compile(r"(?:[0-9]{4},?|\(c\)|©|part of(?: the)?|[Cc]opyright(?: [Tt]he)?) +([a-z][\w.-]*)")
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
    a above accompanies accompanying accordance action additional advertising advised affero affiliates after agreed
    agreement agreements all along alternative an and any apache applicable apply appear appears are arising as asf
    associated at author authors available basis be been belongs below binary both bsd business but by c can caused
    charge claim code com commercial complete compliance conditions confidential connection consent consequential
    contained contract contributor contributors copied copies copy copying copyright copyrighted copyrighttext corp
    corporation damages data deal dealings derived detail details direct directory disclaimed disclaimer disclosure
    distribute distributed distributing distribution do documentation dual either endorse even event except exemplary
    express expressed fee fifth file filecopyrighttext files fitness floor following for form forms found foundation
    franklin free from full furnished general gnu goods governed governing gpl granted has have hereby holder holders
    hope however if implied in inc incidental include included including indirect information interruption is it its
    kind language later law lesser liability liable library licence licenced licences license licensed licenses
    licensor limitation limitations limited list llc located loss ltd made materials may md medium merchantability
    merge met mit modification modified modify more mozilla mpl must name names negligence neither no non
    noninfringement infringement nor not notice notices obtain obtaining of on one option or org original other others
    otherwise our out own owner owners ownership package part particular party performance permission permissions
    permit permitted person persons please portions possibility present prior procurement products profits program
    prohibited project promote property proprietary provided public publish published purpose read received
    redistribute redistributed redistribution redistributions refer regard regarding repository reproduce reproduction
    required reserved respective restriction resulting retain rights root s see sell services shall should so software
    source spdx special specific strict strictly style subject sublicense substantial substitute such terms text that
    the their theory these third this those to top level tort tortious tree txt unauthorised unauthorized under unless
    use used useful using v version via view visit warranties warranty was way whatsoever whether which whom will with
    within without work write writing written you your according folder
    """
)


def is_licence(comment: str) -> bool:
    """Whether a comment, with its markers, is a copyright or licence notice and says nothing else."""
    if len(comment) > _MOST_CHARACTERS or not _SUBJECT.search(comment) or not _CHARACTERS.fullmatch(comment):
        return False
    if _NO_NAME.search(comment) or mask(comment) != comment:
        return False
    names = 0
    for line in _IDENTIFIER.sub(" ", _ADDRESS.sub(" ", comment)).split("\n"):
        unknown = _unknown_words(line)
        in_lower_case = " ".join(_NAME.findall(line))
        if len(unknown) > _MOST_NAMES_IN_A_LINE:
            return False
        if any(word.islower() and word not in in_lower_case for word in unknown):
            return False
        names += len(unknown)
    return names <= _MOST_NAMES


def _unknown_words(line: str) -> list[str]:
    return [word for word in re.findall(r"[^\W\d_]+", line) if word.lower() not in _VOCABULARY]
