// ccache would skip the preprocessor next time, but never does after a file that says __TIME__.

_Pragma(FERRY_SUMMARY)
