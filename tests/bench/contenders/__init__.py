"""What is timed. Each public function here is a job that runs in a worker; see turns.py."""
