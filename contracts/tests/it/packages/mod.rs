mod npm;
