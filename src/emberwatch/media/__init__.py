"""Pictures and video in; drawings and rendered scenes out."""
