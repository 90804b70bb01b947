"""The pages: parse a request, call one service, present the result."""
