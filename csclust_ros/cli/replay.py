"""csclust replay."""

from __future__ import annotations

from argparse import Namespace

from csclust_ros.files.bag_audit import audit_bag

DECISIONS_DIFFER = 1


def replay(options: Namespace) -> int:
    audit = audit_bag(options.bag, options.decoder)
    for difference in audit.differences:
        print(difference)
    early = f"; {audit.unchecked} more came before the recording" if audit.unchecked else ""
    if early and audit.has_losses:
        early += ", or while it lost packets"
    verdict = f"{len(audit.differences)} of {audit.checked} decisions differ"
    print(f"{audit.rounds} round{'s' * (audit.rounds != 1)}: {verdict}{early}")
    return DECISIONS_DIFFER if audit.differences else 0
