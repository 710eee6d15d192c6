"""The pages of a Prolific study, for its requester and for its participants."""
