"""`python -m tm2rnn`"""

from tm2rnn.cli.main import main

main()
