return await Douki.Rules.Worker.Run(new CaveRules(), args);
