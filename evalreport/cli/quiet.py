"""What `build -q` still prints as it goes."""

from evalreport.cli.terminal import Remarks


class Quiet(Remarks):
    """No progress, but every remark: those of a build are about its files and its cache."""

    def tally(self) -> None:
        pass
