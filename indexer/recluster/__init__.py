"""The job that repairs events and stories, while their ids and people's corrections last."""
