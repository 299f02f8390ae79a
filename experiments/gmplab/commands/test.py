from gmplab_analysis.errors import BadInputError


def test() -> None:
    """Build everything, and run the C++ and the Python tests."""
    # ./lab answers this command itself. It is here for the help, and for an installed package.
    raise BadInputError("the tests are in a checkout: run ./lab test there")
