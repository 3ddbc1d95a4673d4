"""Speed, measured over real HTTP beside a baseline in the same run."""
