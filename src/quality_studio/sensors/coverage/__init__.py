"""Line coverage, from the reports that a test run left behind. It never runs tests."""
