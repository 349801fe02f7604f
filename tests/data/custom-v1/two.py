from isqa_bench import RECEIVERS, Reading


@RECEIVERS.register_module("two")
class Two:
    def read(self, view):
        return Reading(answers=["2"] * len(view.canvas))
