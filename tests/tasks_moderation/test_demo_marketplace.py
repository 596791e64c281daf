import numpy as np

from tasks_moderation import demo, desks
from workers.platforms.demo_context import Demo


def test_the_demo_has_something_for_every_page_and_says_that_a_model_labelled_it(
    platform, actor, operator, run_jobs
):
    demo.seed(Demo(platform, actor, "http://127.0.0.1", np.random.default_rng(0)))
    run_jobs()
    desk = desks.of(platform.pk)
    triggers = {code for posting in desk.postings.queue() for code in posting.triggers}
    assert triggers >= {"report", "hard_rule", "near_copy", "high_risk", "first_posting"}
    assert desk.postings.disagreements().exists()
    assert desk.crowd_project.simulated
    assert set(desk.postings.filter(audited=True).values_list("status", flat=True)) >= {"allowed", "approved"}
    assert set(desk.postings.exclude(label="").values_list("labels__actor", flat=True)) == {
        demo.LABELLER.name
    }
    assert b"no measure of accuracy" in operator.get(desk.url("model")).content
