"""What the tests of frameworks ask of a report."""


def fixed_text(report):
    assert report.fixes, (report.error, report.warnings)
    return report.fixes[0].candidate.changes[0].after.text


def assert_mended_warm(report, text):
    assert text in fixed_text(report)
    assert report.screened and not report.warnings, report.warnings


def arguments(report):
    """Of each traced call in the first finding."""
    return [dict(call.arguments) for call in report.findings[0].trace.calls]
