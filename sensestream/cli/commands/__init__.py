"""Every module here adds its commands to the command line. Keep their imports light."""
