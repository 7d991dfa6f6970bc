// With the argument "test" this runs RoomTests, and otherwise it is the game's worker.
return args is ["test"] ? TestMain.Main([]) : await Douki.Rules.Worker.Run(new YardRules(), args);
