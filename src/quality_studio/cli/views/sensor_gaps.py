"""What the sensors could not check."""

from quality_studio.cli.output import say, word
from quality_studio.state.sensor_gaps import SensorGap


def show_sensor_gaps(gaps: list[SensorGap]) -> None:
    for gap in gaps:
        say(word("unavailable"), f": {gap.summary}")
        say(f"  {gap.next_step}")
