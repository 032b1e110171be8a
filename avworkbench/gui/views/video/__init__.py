"""The pictures and their mouth boxes."""
