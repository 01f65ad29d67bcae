import multiprocessing

import stepcert
from stepcert_proofs.language.claim import Claim


def test_results_come_back_from_other_processes(tmp_path):
    claims = [Claim("q-contraction", when=f"eta <= {limit}", contracts=True) for limit in ("1", "sqrt(5)")]
    jobs = (stepcert.verify, stepcert.sharpest, stepcert.rate)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        theirs = [outcome for job in jobs for outcome in pool.map(job, claims)]
    ours = [job(claim) for job in jobs for claim in claims]
    assert list(map(str, theirs)) == list(map(str, ours))
    assert theirs[-1].formula == ours[-1].formula and theirs[-1].formula in {ours[-1].formula}
    stepcert.save_certificates(theirs, tmp_path / "c.json")
    assert stepcert.recheck(tmp_path / "c.json")
