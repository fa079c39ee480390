"""`quality check`: reviews what a branch and the working tree change, and writes nothing into the repository.

`change.py` finds the change, and `state.py` lays the base's rules and reviews over the working tree. `proposal.py`
plans as a run would, and `calling.py` makes the calls. `delta.py` puts the code and its new reviews into a scratch
commit, so that the gate is the very one of `quality diff`. `running.py` makes the result from that.
"""
