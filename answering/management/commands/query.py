from answering.management.commands import ask


class Command(ask.Command):
    help = "The same as `ask`, under the name of its API route."
