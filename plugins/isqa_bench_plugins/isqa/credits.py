"""Whose methods the built-ins rebuild. The code and the weights are ours."""

ISQA_AUTHORS = "The method is by Zixing Lei, Yiming Zhang, Yuxin Xiong and Siheng Chen."
ISQA_PAPER = "https://arxiv.org/abs/2310.15597"
