from workers.report.comparison import compare_methods


def test_each_method_is_counted_against_the_flat_rule():
    mixture, flat = compare_methods(
        {
            "gold": ["exclude", "exclude", "exclude", "exclude", "retain", "probation"],
            "mixture": ["retain", "redirect", "probation", "exclude", "exclude", "retain"],
        }
    )
    assert mixture.counts == {"retain": 2, "redirect": 1, "probation": 1, "exclude": 2}
    assert (mixture.kept, mixture.cleared, mixture.caught) == (3, 2, 1)
    assert (flat.method, flat.kept, flat.caught) == ("gold", 0, 0)
