"""`wakeline demo`"""

from pathlib import Path

from wakeline import sample
from wakeline.cli.classify import show_types
from wakeline.cli.printing import PagePath, console, say, show_table


def command(output: PagePath = Path("wakeline-demo.html")) -> None:
    """Show everything on real traffic in New York Harbor, offline."""
    from wakeline.cli.compile_ahead import compiling_ahead

    with compiling_ahead():
        from wakeline.report.api import write_report

        answers = write_report(
            [sample.hour, sample.week], output, title="New York Harbor", credit=sample.CREDIT
        )
    console.print(f"{sample.CREDIT}\n")
    show_types(answers.vessels.drop_nulls("declared_type"), rows=20)
    show_table(answers.routes["name", "transits", "vessels", "length_m", "speed"], "Routes", 5)
    worst = answers.voyages.head(4)["mmsi", "score", "flagged", "reason", "explanation"]
    show_table(worst, "Anomalies: the highest scores")
    say(f"Wrote {output}; open it in a browser.")
