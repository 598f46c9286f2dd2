def is_tolerated(case, call, ours, theirs):
    return False
