from workers.report.bans import count_findings, review_bans


def test_only_banned_workers_whom_screening_clears_are_invited_back():
    screened = [
        ("a", "exclude", "?"),
        ("b", "probation", "?"),
        ("c", "redirect", "?"),
        ("free", "retain", "?"),
    ]
    reviewed = review_bans(dict.fromkeys(["a", "b", "c", "silent"], "rejected"), screened)
    assert [(ban.worker, ban.finding, ban.invite_back) for ban in reviewed] == [
        ("c", "cleared", True),
        ("b", "undecided", False),
        ("silent", "undecided", False),
        ("a", "confirmed", False),
    ]
    assert count_findings(reviewed) == {"cleared": 1, "undecided": 2, "confirmed": 1}
