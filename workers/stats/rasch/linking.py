"""Which questions the answers put on one scale."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from workers.stats.answers import Codes, Mask
from workers.stats.rasch.responses import Responses


@dataclass(frozen=True)
class Linking:
    group: Codes
    """Per question. Groups share no worker, and are numbered from the largest. −1 if unanswered."""
    estimable: Mask
    """Per question: in the largest part of its group that has finite estimates."""


def link(responses: Responses) -> Linking:
    """Apply Fischer's (1981) condition for finite estimates.

    However the questions are split in two, someone must be right in the first part and wrong in the second.
    That is, the graph of right answers (question → worker) and wrong ones (worker → question) is strongly
    connected.
    """
    question, worker = responses.question, responses.worker + responses.questions
    ends = np.where(responses.right, question, worker), np.where(responses.right, worker, question)
    nodes = responses.questions + responses.workers
    graph = sparse.csr_array((np.ones(len(question)), ends), shape=(nodes, nodes))
    group = connected_components(graph, connection="weak")[1][: responses.questions]
    part = connected_components(graph, connection="strong")[1][: responses.questions]

    size = np.bincount(part)[part]
    largest = np.zeros(nodes, dtype=np.intp)
    np.maximum.at(largest, group, size)
    in_largest = (size == largest[group]) & (size > 1)
    # Of two equally large parts neither is chosen, since only the spelling of ids could decide.
    estimable = in_largest & (np.bincount(group, in_largest)[group] == size)

    answered = np.bincount(question, minlength=responses.questions) > 0
    rank = np.argsort(np.argsort(-np.bincount(group, answered), kind="stable"))
    return Linking(np.where(answered, rank[group], -1), estimable)
