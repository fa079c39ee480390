from quality_studio.calls.budget import Account, Budget
from quality_studio.calls.forecast import Amount
from quality_studio.formats.run import Cap


def test_a_cap_that_is_passed_holds_back_only_work_that_needs_a_call(bench):
    budget = Budget(Cap(1000), spent=Amount(tokens=1500))
    account = Account(bench.router.route("file"), [])
    assert budget.reserve(account, Amount())
    assert not budget.reserve(account, Amount(tokens=1))
